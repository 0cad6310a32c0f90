from pytest import mark

from scenes.frames import frames


@mark.parametrize("is_lost", [True, False])
def test_a_section_that_stays_open_over_frames_has_lost_its_end(scene, analyse, is_lost):
    app = scene.app()
    app.main.begin("bindApplication")
    with app.main.section("Forecast.load") as main:
        main.sleep(400)
    frames(app, 3 if is_lost else 0)
    result = analyse(scene)
    assert result.claims[0].anchors[0].name == "Forecast.load"
    assert ["`bindApplication`" in loss for loss in result.trace.data_loss] == [True] * is_lost


@mark.parametrize("gap", ["CPU:1 [LOST 40 EVENTS]", ""])
def test_a_section_that_spans_lost_events_is_in_doubt(analyse, tmp_path, gap):
    def mark_at(seconds, text):
        return f" example.weather-4100 ( 4100) [001] ...1 {seconds:.6f}: tracing_mark_write: {text}"

    lines = [
        "# tracer: nop",
        mark_at(100.1, "B|4100|Forecast.icon"),
        gap,
        mark_at(100.102, "C|4100|icons|1"),
        mark_at(100.9, "E|4100"),
    ]
    (tmp_path / "atrace.txt").write_text("\n".join(lines) + "\n")
    result = analyse(tmp_path / "atrace.txt")
    assert bool(result.trace.data_loss) == bool(gap)
    assert ("The kernel lost events in it" in result.claims[0].text) == bool(gap)


@mark.parametrize(("tgid", "is_told"), [("-----", True), (" 4100", False)])
def test_busy_threads_of_no_known_process_are_named(analyse, tmp_path, tgid, is_told):
    def switch(task, seconds, before, after):
        return (
            f"{task} [001] d..3 {seconds:.6f}: sched_switch: prev_comm={before[0]} "
            f"prev_pid={before[1]} prev_prio=120 prev_state=S ==> next_comm={after[0]} "
            f"next_pid={after[1]} next_prio=120"
        )

    idle, worker = ("swapper", 0), ("Decoder", 4120)
    lines = [
        "# tracer: nop",
        " example.weather-4100 ( 4100) [000] ...1 100.000000: tracing_mark_write: B|4100|icon",
        " example.weather-4100 ( 4100) [000] ...1 100.001000: tracing_mark_write: E|4100",
        switch("<idle>-0 (-----)", 100.1, idle, worker),
        switch(f"Decoder-4120 ({tgid})", 103.1, worker, idle),
    ]
    (tmp_path / "atrace.txt").write_text("\n".join(lines) + "\n")
    losses = analyse(tmp_path / "atrace.txt").trace.data_loss
    assert ["ran for 3,000 ms, `Decoder` longest" in each for each in losses] == [True] * is_told
