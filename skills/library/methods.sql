-- One row. A method trace's slices are calls, and are no sections.
CREATE OR REPLACE PERFETTO TABLE app_format AS
SELECT EXISTS (SELECT 1 FROM metadata WHERE name = 'trace_type' AND str_value = 'art_method') AS is_method_trace;

-- A call's slice is named `a.b.Class.method: (I)V`, and by Dalvik `a/b/Class.method: (I)V`.
CREATE OR REPLACE PERFETTO FUNCTION app_method_name(name STRING) RETURNS STRING AS
SELECT replace(str_split($name, ': (', 0), '/', '.');

-- A method trace has no thread states. These methods tell that their thread was blocked.
--   is_idle  it has nothing to do, even if it is the main thread
CREATE OR REPLACE PERFETTO TABLE app_blocking_methods AS
WITH known (method, activity, is_idle) AS (
  VALUES
    ('android.os.MessageQueue.nativePollOnce', 'wait', TRUE),
    ('java.lang.Object.wait', 'wait', FALSE),
    ('sun.misc.Unsafe.park', 'wait', FALSE),
    ('jdk.internal.misc.Unsafe.park', 'wait', FALSE),
    ('java.lang.Thread.sleep', 'sleep', FALSE),
    ('java.lang.VMThread.sleep', 'sleep', FALSE),
    ('android.os.BinderProxy.transactNative', 'binder', FALSE),
    ('libcore.io.Linux.poll', 'io', FALSE),
    ('libcore.io.Posix.poll', 'io', FALSE),
    ('libcore.io.Linux.accept', 'io', FALSE),
    ('libcore.io.Posix.accept', 'io', FALSE),
    ('libcore.io.Linux.recvfromBytes', 'io', FALSE),
    ('libcore.io.Posix.recvfromBytes', 'io', FALSE),
    ('libcore.io.Linux.android_getaddrinfo', 'io', FALSE),
    ('libcore.io.Linux.fsync', 'io', FALSE),
    ('libcore.io.Posix.fsync', 'io', FALSE),
    ('java.io.FileDescriptor.sync', 'io', FALSE),
    ('java.net.SocketInputStream.socketRead0', 'io', FALSE),
    ('java.net.PlainSocketImpl.socketAccept', 'io', FALSE),
    ('java.net.PlainSocketImpl.socketConnect', 'io', FALSE),
    ('com.android.org.conscrypt.NativeCrypto.SSL_read', 'io', FALSE),
    ('com.android.org.conscrypt.NativeCrypto.SSL_do_handshake', 'io', FALSE),
    ('android.os.FileObserver$ObserverThread.observe', 'wait', FALSE)
)
SELECT * FROM known ORDER BY method;
