-- What a stack's frames say about its thread. Java calls every native call RUNNABLE, and many
-- reports give no state at all, so the frames count for more than the state.

-- What the thread did. Of several rows that fit, the lowest rank wins.
--   is_top  it must be the innermost Java frame or a native one; otherwise any inside the app's code
CREATE OR REPLACE PERFETTO TABLE dump_signs AS
WITH signs (rank, is_top, activity, pattern) AS (VALUES
  (1, 1, 'idle', '*.MessageQueue.nativePollOnce'),
  (1, 0, 'idle', '*.ThreadPoolExecutor.getTask'), (1, 0, 'idle', '*.ForkJoinPool.awaitWork'),
  (1, 0, 'idle', '*.CoroutineScheduler$Worker.park'), (1, 0, 'idle', '*.TimerThread.mainLoop'),
  (1, 0, 'idle', 'java.lang.Daemons$*'), (1, 1, 'idle', '*getAndExecuteCommand*'),
  (2, 1, 'binder', '*.BinderProxy.transact*'), (2, 1, 'binder', '*IPCThreadState*transact*'),
  (3, 0, 'lock', '*.locks.Reentrant*Lock*.lock*'), (3, 0, 'lock', '*.locks.Reentrant*Lock*.tryLock'),
  (3, 0, 'lock', '*.locks.StampedLock.*Lock'), (3, 1, 'lock', '*MutexLockWithTimeout*'),
  (3, 1, 'lock', '*__pthread_mutex_lock_with_timeout*'), (3, 1, 'lock', '*art*Monitor*Lock*'),
  (3, 1, 'lock', '*SharedRealm.nativeBeginTransaction'),
  (4, 1, 'gc', '*WaitForGcToComplete*'), (4, 1, 'gc', '*.Runtime.gc'), (4, 1, 'gc', '*.Runtime.nativeGc'),
  (5, 1, 'sleep', '*.Thread.sleep*'), (5, 1, 'sleep', '*.VMThread.sleep'), (5, 1, 'sleep', '*nanosleep'),
  (6, 1, 'wait', '*.Unsafe.park'), (6, 1, 'wait', '*.LockSupport.park*'), (6, 1, 'wait', '*.Object.wait*'),
  (6, 1, 'wait', '*pthread_cond_*wait*'), (6, 1, 'wait', 'pthread_join'),
  (6, 1, 'wait', '*Renderer.nSyncAndDrawFrame'), (6, 1, 'wait', '*Renderer.nSetStopped'),
  (6, 1, 'wait', '*Renderer.nPause*'), (6, 1, 'wait', '*Renderer.nDestroy*'), (6, 1, 'wait', '*Renderer.nFence'),
  (7, 1, 'io', 'libcore.io.Linux.*'), (7, 1, 'io', 'libcore.io.Posix.*'), (7, 1, 'io', '*.OSFileSystem.*'),
  (7, 1, 'io', 'java.io.UnixFileSystem.*0'), (7, 1, 'io', 'java.io.File*Stream.*0'), (7, 1, 'io', 'java.io.File*Impl'),
  (7, 1, 'io', 'sun.nio.*Dispatcher*0'), (7, 1, 'io', '*.FileDescriptor.sync'), (7, 1, 'io', '*.SQLite*.native*'),
  (7, 1, 'io', 'java.net.*.socket*'), (7, 1, 'io', '*.OSNetworkSystem.*'), (7, 1, 'io', '*.NativeCrypto.SSL_read'),
  (7, 1, 'io', '*.NativeCrypto.SSL_write'), (7, 1, 'io', '*.NativeCrypto.SSL_do_handshake'),
  (7, 1, 'io', 'fsync'), (7, 1, 'io', 'fdatasync'),
  (7, 0, 'io', '*BlockGuardPolicy.onReadFromDisk'), (7, 0, 'io', '*BlockGuardPolicy.onWriteToDisk'),
  (7, 0, 'io', '*BlockGuardPolicy.onNetwork')
)
SELECT * FROM signs;

-- What the app's code had asked for, by a frame inside it, and the advice that fits that.
-- The first row that fits wins. The last rows, with no pattern, are for each activity as such.
--   activities  those to which it applies; NULL for any
CREATE OR REPLACE PERFETTO TABLE dump_topics AS
WITH topics (patterns, activities, doing, advice) AS (VALUES
  ('*.QueuedWork.waitToFinish *.QueuedWork.processPendingWork', NULL,
   'waiting for the writes that SharedPreferences'' apply() had queued',
   'Android finishes every apply() before an activity or service stops. Write less, and less often, or move to DataStore.'),
  ('*.SharedPreferencesImpl$EditorImpl.commit', NULL, 'waiting for SharedPreferences'' commit() to reach the disk',
   'Use apply() instead of commit(), or commit on a worker.'),
  ('*.SharedPreferencesImpl.awaitLoadedLocked', NULL, 'waiting for a SharedPreferences file to load',
   'Open these preferences earlier, on a worker, and keep the file small.'),
  ('*.SQLiteConnectionPool.waitForConnection', 'wait', 'waiting for a database connection that another thread had taken',
   'Another thread has the database''s connection: move this call off the main thread. Shorter transactions and write-ahead logging free it sooner.'),
  ('*SharedRealm.nativeBeginTransaction', 'lock', 'beginning a Realm transaction',
   'Another thread was writing. Write with executeTransactionAsync, or on a worker.'),
  ('*.SQLite* *.CursorWindow.* io.realm.internal.*.native*', 'io cpu unknown', 'in a database call',
   'Move this database call off the main thread.'),
  ('java.net.*Socket* java.net.Inet* *.SocketChannel* *.NativeCrypto.SSL_* *.OSNetworkSystem.* *BlockGuardPolicy.onNetwork', 'io',
   'waiting for the network', 'Make the request on a worker, and hold no lock across it.'),
  ('*.BlockingCoroutine.joinBlocking', 'wait', 'blocked by runBlocking',
   'Do not call runBlocking on the main thread. Launch a coroutine, and use its result when it is there.'),
  ('io.reactivex.*.blocking* rx.*.BlockingObservable.*', 'wait', 'blocked by an Rx operator',
   'Subscribe, and use the result when it is there, instead of blocking for it.'),
  ('*.FutureTask.get *.CompletableFuture.get *.CompletableFuture.join *.AbstractFuture.get', 'wait', 'waiting for a future',
   'Do not wait for the result on the main thread. Take it in a callback, or start the work earlier.'),
  ('*.Thread.join', 'wait', 'waiting for another thread to end',
   'Do not join a thread on the main thread. Tell it to stop, and clean up when it has.'),
  ('java.lang.*Process*.waitFor java.lang.Runtime.exec java.lang.ProcessBuilder.start java.lang.*Process*Stream', 'wait io unknown',
   'waiting for a child process', 'Run the command on a worker.'),
  ('*.HardwareRenderer.n* *.ThreadedRenderer.n*', 'wait', 'waiting for the render thread',
   'The render thread or the GPU was behind. Record the moment to see why: tracepin record --scene frames.'),
  ('*.GLSurfaceView$GLThread.*', 'wait lock', 'waiting for the GL thread',
   'The GL thread had not finished its frame. Look at its stack, and load nothing in onDrawFrame.'),
  ('android.media.Media* android.media.Audio* android.hardware.Camera.* android.hardware.camera2.*', 'binder unknown',
   'in a call to the media or camera service', 'Open, prepare and release players and cameras on a worker.'),
  ('android.security.*', 'binder', 'waiting for the keystore', 'Use the keystore on a worker: its hardware can take seconds.'),
  ('*.ContentResolver.*', 'binder', 'waiting for a content provider in another process',
   'Call the provider on a worker.'),
  ('*.WebViewFactory.getProvider', 'cpu io binder unknown', 'loading WebView',
   'The first use of WebView loads it. Put that off until a screen needs it.'),
  ('java.lang.Runtime.loadLibrary* java.lang.Runtime.nativeLoad', 'cpu io unknown', 'loading a native library',
   'Load the library on a worker, or only when it is needed.'),
  ('*.BitmapFactory.nativeDecode* *.ImageDecoder.nDecode* *.Bitmap.nativeCompress', 'cpu io unknown',
   'decoding or encoding an image', 'Do that on a worker, at the size at which the image is shown.'),
  ('android.os.Debug.waitForDebugger', 'sleep', 'waiting for a debugger to attach',
   'The app was started for debugging, and was not slow. Attach the debugger, or start it without one.'),
  (NULL, 'sleep', 'asleep', 'Do not sleep or poll here. Move the wait to a worker, or use a callback.'),
  (NULL, 'wait', 'waiting for another thread', 'Do not block on the other thread. Start its work earlier, or take a callback.'),
  (NULL, 'lock', 'waiting for a lock', 'Hold a lock only while shared state changes, never across a sleep, a wait or I/O.'),
  (NULL, 'binder', 'waiting for a binder reply', 'Another process was slow to answer. Make the call on a worker, or cache its reply.'),
  (NULL, 'io', 'waiting for the disk', 'Move the file access to a worker.'),
  (NULL, 'gc', 'held up by garbage collection', 'Memory was short. A heap dump shows what holds it: tracepin record --scene memory.'),
  (NULL, 'idle', 'idle', NULL),
  (NULL, 'cpu', 'running',
   'One instant does not show that this code is slow. See whether other reports of this ANR have the same frames, or profile it: tracepin record --scene cpu.'),
  (NULL, 'unknown', 'busy',
   'This stack does not show whether the thread ran or waited, nor for how long. See whether other reports of this ANR have the same frames, or record it: tracepin record --scene anr.')
),
numbered AS MATERIALIZED (SELECT row_number() OVER () AS rank, * FROM topics),
places (place) AS (VALUES (0), (1), (2), (3), (4), (5))
SELECT rank, str_split(patterns, ' ', place) AS pattern, activities, doing, advice
FROM numbered, places
WHERE iif(patterns IS NULL, place = 0, str_split(patterns, ' ', place) IS NOT NULL)
ORDER BY rank;
