import java.util.*;
import java.util.function.*;

/** Statements that are easy to wrap wrongly. What it prints must not change under a probe. */
public class TrickyJava extends ArrayList<String> {
  static final List<Object> LOG = new ArrayList<>();
  static final int FIRST;
  final int second;

  static {
    FIRST = note(1);
  }

  TrickyJava() {
    this(note(2));
    note(3);
  }

  TrickyJava(int size) {
    super(note(size));
    second = note(4);
  }

  static <T> T note(T value) {
    LOG.add(value);
    return value;
  }

  static int declarations(Object given) {
    final int a = note(5), b = note(a + 1);
    int late;
    late = note(b); note("two on a line");
    if (!(note(given) instanceof String text)) return note(-1);
    var length = note(text.length());
    class Local { int get() { return note(length); } }
    IntSupplier both = () -> note(a) + late;
    return both.getAsInt() + new Local().get();
  }

  static void jumps() {
    outer:
    for (int i = note(0); i < 4; i++) {
      for (int j : List.of(0, 1, 2)) {
        int sum = note(i + j);
        if (note(j) == 1) continue outer;
        if (note(sum) == 3) break outer;
        else if (sum == 2) break;
        else note("neither");
      }
    }
    do note("once"); while (note(false));
    try {
      int never = Integer.parseInt(note("no number"));
      note(never);
    } catch (NumberFormatException error) {
      note("caught");
    } finally {
      note("finally");
    }
    synchronized (LOG) { if (note(true)) return; }
    throw new IllegalStateException(note("unreached"));
  }

  static int switches(int key) {
    switch (note(key)) {
      case 0:
        int shared = note(10);
        note(shared);
      case 1:
        shared = note(11);
        note(shared);
        break;
      default:
        int own = note(12);
        note(own);
    }
    return 1 + switch (key) {
      case 0 -> note(20);
      case 1 -> {
        int value = note(21);
        yield note(value);
      }
      default -> throw new IllegalArgumentException(note("""
          a text block"""));
    };
  }

  public static void main(String[] arguments) {
    note(new TrickyJava().second + declarations("größe") + declarations(0)); // 大小
    record Local(int value) {
      int twice() { return switches(value) * 2; }
    }
    note(new Local(0).twice());
    jumps();
    note(switches(0) + switches(1));
    try { switches(2); } catch (IllegalArgumentException error) { note("refused"); }
    System.out.println(LOG.toString().replaceAll("[^ -~]", "?"));
  }
}
