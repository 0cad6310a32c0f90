"""Run, probe, rebuild and run again, on a JVM and by the real clock."""

import pytest

from tracepin.domain.probe import next_command
from tracepin.report.formats import render

SOURCE = {
    "shop/Main.java": """package shop;

import android.os.Trace;

public class Main {
  public static void main(String[] arguments) {
    Trace.beginSection("startUp");
    Settings.read();
    new Catalog().load();
    Settings.report();
    Trace.endSection();
  }
}
""",
    "shop/Settings.java": """package shop;

class Settings {
  static void read() {
    for (int i = 0; i < 20; i++) {
      "a,b,c".split(",");
    }
  }

  static void report() {
    java.util.regex.Pattern.compile("[a-z]+").matcher("done").find();
  }
}
""",
    "shop/Catalog.java": """package shop;

import java.math.BigInteger;
import java.util.*;

class Catalog {
  private final List<String> names = new ArrayList<>(List.of("b", "a"));

  void load() {
    Collections.sort(names);
    int count = index();
    names.add(Integer.toHexString(count));
  }

  private int index() {
    BigInteger.TEN.pow(30).toString(2);
    return price();
  }

  private int price() {
    names.forEach(name -> name.toUpperCase(Locale.ROOT));
    return sign(names.size());
  }

  private int sign(int seed) {
    BigInteger key = BigInteger.ONE.shiftLeft(4096).subtract(BigInteger.valueOf(seed + 1));
    BigInteger signed = BigInteger.valueOf(7).modPow(key.pow(2), key);
    return signed.bitCount();
  }
}
""",
}
BUSY = "shop/Catalog.java:27"


@pytest.fixture
def root(tree):
    return tree(SOURCE)


@pytest.fixture
def record(root, jvm, tmp_path):
    def run():
        jvm(root, "shop.Main", f"-Datrace={tmp_path / 'trace.txt'}")
        return tmp_path / "trace.txt"

    return run


def verdict(analysis):
    binding = analysis.binding_of(analysis.claims[0])
    return binding.mechanism_status, *map(str, analysis.references(binding.cause_reference_ids))


def test_one_probe_proves_the_busy_statement(root, record, analyse, probe_of, git_apply):
    first = analyse(record(), root)
    assert verdict(first)[0] == "compatible"
    assert next_command(first, first.claims[0]).startswith(f"tracepin probe {first.id} --claim c1")

    diff = probe_of(first, root).diff_bytes
    git_apply(root, diff)
    trace = record()

    probed = analyse(trace, root)
    assert verdict(probed) == ("corroborated", BUSY)
    assert "27 | BigInteger signed = " in render(probed, "text")
    git_apply(root, diff, "-R")
    assert verdict(analyse(trace, root)) == ("corroborated", BUSY)
    catalog = root / "shop/Catalog.java"
    catalog.write_text(catalog.read_text().replace("key.pow(2)", "key"))
    assert analyse(trace, root).source_claim_bindings[0].mechanism_status != "corroborated"


def test_probing_again_goes_on_below_the_heaviest(root, record, analyse, probe_of, git_apply):
    analysis, rounds = analyse(record(), root), 0
    while verdict(analysis)[0] != "corroborated" and rounds < 4:
        git_apply(root, probe_of(analysis, root, max_sections=5).diff_bytes)
        analysis, rounds = analyse(record(), root), rounds + 1

    assert verdict(analysis) == ("corroborated", BUSY)
    assert rounds > 1
