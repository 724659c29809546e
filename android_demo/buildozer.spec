# Run `python stage.py` first. The guide is docs/android.md.

[app]
title = Heedful
package.name = demo
package.domain = org.heedful
version = 0.1.0
icon.filename = heedful_demo/assets/icon.png
presplash.filename = heedful_demo/assets/icon.png
android.presplash_color = #FFFFFF
orientation = portrait
fullscreen = 0

source.dir = staged
source.include_exts = py,typed,pte,json,npz,txt,ttf,png

# The app does not use charset_normalizer, but Kivy's recipe brings it. Unless it is pinned to this
# pure-Python release, python-for-android picks a wheel that its own pip then refuses.
requirements = python3,sqlite3,kivy,pyjnius,android,numpy,cryptography,certifi,defusedxml,charset_normalizer==2.1.1

# Release 2026.05.09 breaks its own pip when it builds a second architecture. This commit mends it.
p4a.branch = develop
p4a.commit = d2ee8c54d9d42375a95f18159e950a119671cf63

android.archs = arm64-v8a, x86_64
android.api = 36
android.minapi = 26
android.ndk_api = 26
android.ndk = 28c
# You are asked. The workflow overrides this, which buildozer allows only for a line that is here.
android.accept_sdk_license = False

# The AAR's version must be the one that exported the .pte. stage.py checks that it is.
android.gradle_dependencies = org.pytorch:executorch-android:1.4.1
android.enable_androidx = True
android.add_src = bridge

# Only for opt-in training.
android.permissions = android.permission.INTERNET

# From Android 12, allow_backup no longer stops a transfer to a new phone; no_backup.xml does.
# application.txt names that file, and keeps the Back key, which Android 16 would not deliver.
android.allow_backup = False
android.res_xml = manifest/no_backup.xml
android.extra_manifest_application_arguments = manifest/application.txt

[buildozer]
log_level = 2
