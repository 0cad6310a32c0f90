package android.os;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Stands in for Android's class on a JVM. With -Datrace=FILE it writes atrace text from the real
 * clock. At exit it tells stderr how many sections began, and how many did not end on their thread.
 */
public final class Trace {
  private static final String FILE = System.getProperty("atrace");
  private static final int PID = 4000;
  private static final StringBuffer TEXT = new StringBuffer("# tracer: nop\n");
  private static final ThreadLocal<int[]> DEPTH = ThreadLocal.withInitial(() -> new int[1]);
  private static final AtomicLong BEGUN = new AtomicLong();
  private static final AtomicLong ENDED = new AtomicLong();

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(Trace::finish));
  }

  public static void beginSection(String name) {
    if (name.length() > 127) throw new IllegalArgumentException("sectionName is too long");
    DEPTH.get()[0]++;
    BEGUN.incrementAndGet();
    if (FILE != null) write("B|" + PID + "|" + name);
  }

  public static void endSection() {
    if (DEPTH.get()[0] == 0) throw new AssertionError("This thread has no open section.");
    DEPTH.get()[0]--;
    ENDED.incrementAndGet();
    if (FILE != null) write("E|" + PID);
  }

  private static void write(String mark) {
    Thread thread = Thread.currentThread();
    boolean isMain = thread.getName().equals("main");
    long micros = System.nanoTime() / 1000;
    TEXT.append(
        new StringBuilder(isMain ? "com.example.app-" : "worker-")
            .append(isMain ? PID : PID + thread.getId())
            .append(" (").append(PID).append(") [000] ...1 ")
            .append(micros / 1_000_000).append('.')
            .append(Long.toString(1_000_000 + micros % 1_000_000).substring(1))
            .append(": tracing_mark_write: ").append(mark).append('\n'));
  }

  private static void finish() {
    long open = BEGUN.get() - ENDED.get();
    System.err.println(new StringBuilder("sections: ").append(BEGUN).append(", open: ").append(open));
    try {
      if (FILE != null) Files.write(Paths.get(FILE), TEXT.toString().getBytes("UTF-8"));
    } catch (IOException error) {
      throw new AssertionError(error);
    }
  }
}
