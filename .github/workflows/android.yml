name: Android

on:
  workflow_dispatch:
  push:
    branches: [main]
    paths: ["android_demo/**", "sdk/**", ".github/workflows/android.yml"]

permissions:
  contents: read

jobs:
  apk:
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
      # The runner already has rustup, which cryptography's recipe needs.
      - name: Install the build tools
        run: |
          sudo apt-get update
          sudo apt-get install -y autoconf automake autopoint build-essential cmake gettext git \
            libffi-dev libltdl-dev libssl-dev libtool pkg-config unzip zip zlib1g-dev
          python -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install buildozer==1.6.0 setuptools
      - uses: actions/cache@v4
        with:
          path: ~/.buildozer
          key: buildozer-${{ hashFiles('android_demo/buildozer.spec') }}
      - name: Build the APK
        working-directory: android_demo
        env:
          APP_ANDROID_ACCEPT_SDK_LICENSE: "True"
        run: |
          source "$RUNNER_TEMP/venv/bin/activate"
          python stage.py
          buildozer android debug
      - uses: actions/upload-artifact@v4
        with:
          name: apk
          path: android_demo/bin/*.apk
          if-no-files-found: error

  emulator:
    needs: apk
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: apk
          path: android_demo/bin
      - name: Let the emulator use KVM
        run: sudo chmod 666 /dev/kvm
      - uses: reactivecircus/android-emulator-runner@v2
        with:
          api-level: 35
          target: google_apis
          arch: x86_64
          script: android_demo/smoke.sh
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: emulator
          path: |
            android_demo/bin/screen.png
            android_demo/bin/logcat.txt
