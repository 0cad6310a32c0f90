-- Whose code a function or a class is, as a rank:
--   3 app       the app's, or at least not known to be anyone else's
--   2 library   a well-known library that apps ship
--   1 platform  Android's
--   0 runtime   the kernel, ART, allocators, bridges and unnamed frames, which explain nothing

CREATE OR REPLACE PERFETTO FUNCTION app_class_origin(name STRING) RETURNS LONG AS
SELECT CASE
  -- A build writes these into the app's packages.
  WHEN $name GLOB '*.databinding.*' OR $name GLOB '*_Impl[.$]*' OR $name GLOB '*.Hilt_*'
    OR $name GLOB '*.Dagger[A-Z]*' OR $name GLOB '*_*Factory.*' THEN 2
  -- The app's own package comes first: it may be `com.android.settings`.
  WHEN $name GLOB coalesce(
    str_split($process, '.', 0) || '.' || str_split($process, '.', 1) || '.'
      || str_split(str_split($process, '.', 2), ':', 0) || '.*', ''
  ) AND ($name NOT GLOB 'com.google.android.*' OR $name GLOB $process || '.*') THEN 3
  WHEN $name GLOB 'android.com.*' OR $name GLOB 'android.example.*' THEN 3
  WHEN $name GLOB 'android.support.*' OR $name GLOB 'android.arch.*' THEN 2
  WHEN str_split($name, '.', 0) IN ('android', 'java', 'javax', 'jdk', 'sun', 'libcore', 'dalvik')
    OR str_split($name, '[', 0) IN ('boolean', 'byte', 'char', 'short', 'int', 'long', 'float', 'double')
    OR str_split($name, '.', 0) || '.' || str_split($name, '.', 1) IN (
      'com.android', 'org.apache', 'org.json', 'org.xml', 'org.xmlpull', 'org.kxml2', 'org.w3c'
    ) THEN 1
  WHEN str_split($name, '.', 0) IN (
      'androidx', 'kotlin', 'kotlinx', 'j$', 'okhttp3', 'okio', 'retrofit2', 'dagger', 'coil',
      'coil3', 'rx', 'timber', 'leakcanary', 'shark', 'junit'
    )
    OR str_split($name, '.', 0) || '.' || str_split($name, '.', 1) IN (
      'com.squareup', 'com.bumptech', 'com.facebook', 'com.fasterxml', 'com.airbnb', 'io.reactivex',
      'io.flutter', 'io.ktor', 'io.grpc', 'io.realm', 'io.sentry', 'org.chromium', 'org.koin',
      'org.junit', 'org.greenrobot', 'org.jsoup', 'org.bouncycastle', 'com.bugsnag', 'com.crashlytics',
      'io.fabric', 'org.acra', 'com.appsflyer', 'com.onesignal', 'com.applovin', 'com.unity3d',
      'com.swmansion', 'com.datadog', 'com.newrelic', 'com.braze', 'com.instabug', 'io.branch',
      'io.requery', 'net.sqlcipher', 'net.zetetic'
    )
    OR $name GLOB 'com.google.*' AND $name NOT GLOB 'com.google.samples.*' THEN 2
  ELSE 3
END;

CREATE OR REPLACE PERFETTO FUNCTION app_frame_origin(name STRING, module STRING) RETURNS LONG AS
SELECT CASE
  WHEN $module GLOB '*/libart*.so' OR $module GLOB '*/libopenjdkjvm.so'
    OR $module GLOB '*/app_process*' OR $module GLOB '*/heapprofd_*'
    OR $module GLOB '*/kernel' OR $module GLOB '*kernel.kallsyms*' OR $module GLOB '*.ko'
    OR $name GLOB 'art_*' OR $name GLOB '*$$*Synthetic*' OR $name GLOB '*.access$[0-9]*'
    OR $name GLOB '*.-$$Nest$*' OR $name GLOB '*.$r8$*' OR $name GLOB '*$$Lambda$*'
    OR $name GLOB '_Zn[wa]*' OR $name GLOB 'operator new*' OR $name GLOB '*scudo*'
    OR $name IN ('__libc_init', '__start_thread', '_ZL15__pthread_startPv', '__pthread_start', 'syscall')
    THEN 0
  -- Perfetto's profiler ends a stack that it could not unwind with `ERROR INVALID_ELF` or the like.
  WHEN $name = '' OR $name GLOB 'ERROR *' OR $name IN ('unknown', '[unknown]', '???') THEN 0
  -- Java is told by its name, since compiled code has no module of its own.
  WHEN $name GLOB '*?.?*' AND $name NOT GLOB '_Z*' AND $name NOT GLOB '*::*'
    AND $module NOT GLOB '*.so' AND $module NOT GLOB '*/bin/*'
    -- Older profilers put the return type first.
    THEN app_class_origin(iif($name GLOB '* *.*(*' AND $name NOT GLOB '*: (*', str_split($name, ' ', 1), $name))
  WHEN str_split($module, '/', 1) IN ('system', 'system_ext', 'apex', 'vendor', 'product', 'odm')
    OR $module GLOB '*vdso*' OR $module GLOB '*libc.so'
    OR $name IN ('malloc', 'calloc', 'realloc', 'memalign', 'posix_memalign', 'aligned_alloc') THEN 1
  WHEN $name GLOB '_ZNSt*' OR $name GLOB '_ZNKSt*' OR $name GLOB '_ZSt*' OR $name GLOB '_ZN7_JNIEnv*'
    OR str_split($name, '::', 0) IN ('std', 'core', 'alloc', '_JNIEnv', 'void std')
    OR $name GLOB '_ZN3std*' OR $name GLOB '_ZN4core*' OR $name GLOB '_ZN5alloc*'
    OR $module GLOB '*/libc++*' OR $module GLOB '*/libflutter.so' OR $module GLOB '*/libhermes*'
    OR $module GLOB '*/libreactnative.so' OR $module GLOB '*/libmonochrome*'
    OR $module GLOB '*/libwebviewchromium*' THEN 2
  ELSE 3
END;
