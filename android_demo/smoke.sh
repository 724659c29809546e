#!/usr/bin/env bash
# Install the APK on the attached emulator or phone, and check that the model runs there.
set -euo pipefail
cd "$(dirname "$0")"
app=org.heedful.demo

keep_evidence() {
  adb exec-out screencap -p >bin/screen.png
  adb logcat -d >bin/logcat.txt
}
fail() {
  echo "smoke test failed: $1 (see bin/logcat.txt)" >&2
  exit 1
}
start() { adb shell am start -W -n "$app/org.kivy.android.PythonActivity"; }
python_said() { [[ $(adb logcat -d -s python) == *"$1"* ]]; }

if ! compgen -G 'bin/*-debug.apk' >/dev/null; then
  echo "there is no APK in android_demo/bin: run buildozer android debug first" >&2
  exit 1
fi
adb get-state >/dev/null # says if no device is attached, where logcat would wait for ever
trap keep_evidence EXIT

adb install -r bin/*-debug.apk
adb shell am force-stop "$app"
adb logcat -c
start
for _ in $(seq 90); do
  if python_said "heedful is ready"; then break; fi
  sleep 2
done
python_said "heedful is ready" || fail "the app did not start, or the model failed its probe"

process=$(adb shell pidof "$app") || fail "the app stopped"
adb shell input keyevent KEYCODE_HOME
sleep 3
start
sleep 3
[[ $(adb shell pidof "$app") == "$process" ]] || fail "the app did not survive a pause"
if python_said Traceback; then fail "Python raised an exception"; fi

package=$(adb shell dumpsys package "$app")
requested=$(sed -n '/requested permissions:/,/install permissions:/p' <<<"$package" |
  grep -o 'android\.permission\.[A-Z_]*' | sort -u)
[[ $requested == android.permission.INTERNET ]] || fail "it asks for $requested"
[[ $package != *ALLOW_BACKUP* ]] || fail "backups are on"
echo "smoke test passed"
