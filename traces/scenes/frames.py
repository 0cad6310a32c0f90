"""Frames on a display's beat, with or without SurfaceFlinger's frame timeline."""

from contextlib import ExitStack, contextmanager

from scenes.thread import MS

# The `perfetto` package lacks frame_timeline_event.proto, so these are its numbers.
_EVENT, _EXPECTED, _ACTUAL, _END = 76, 3, 4, 5
_COOKIE, _TOKEN, _DISPLAY_TOKEN, _PID, _JANK_TYPE = 1, 2, 3, 4, 9
_ON_TIME, _SURFACE_FLINGER_LATE, _APP_LATE = 1, 16, 64


def next_vsync(ts, hz=60):
    period = round(1e9 / hz)
    return -(-ts // period) * period


@contextmanager
def frame(
    app, *, render_ms=2, render_in=None, gpu_ms=0, shown_late=False, late_as=_APP_LATE,
    timeline=True, hz=60
):  # fmt: skip
    """One frame, begun at the next vsync. Yields the main thread, for the frame's work there."""
    main, vsync = app.main, next(app.scene.ids)
    start = next_vsync(main.ts, hz)
    with main.until(start).section(f"Choreographer#doFrame {vsync}"):
        yield main.run(0.5)
        render = app.thread("RenderThread").until(main.ts)
        with render.section(f"DrawFrames {vsync}"), ExitStack() as inside:
            if render_in:
                inside.enter_context(render.section(render_in))
            render.run(render_ms)
        main.run(0.1)
    deadline, end = next_vsync(start + 1, hz), render.ts + round(gpu_ms * MS)
    if timeline:
        jank = late_as if end > deadline else _SURFACE_FLINGER_LATE if shown_late else _ON_TIME
        which = {_TOKEN: vsync, _DISPLAY_TOKEN: vsync, _PID: app.pid}
        _span(app.scene, _EXPECTED, start, deadline, which)
        _span(app.scene, _ACTUAL, start, end, {**which, _JANK_TYPE: jank})
    main.until(end)


def frames(app, count, **how):
    """Frames in which the main thread has little to do."""
    for _ in range(count):
        with frame(app, **how):
            pass


def request_frame(app):
    with app.main.section("Choreographer#scheduleVsyncLocked"):
        app.main.run(0.01)


def flutter_frame(app, *, build_ms=2, raster_ms=2):
    ui, raster = app.thread("1.ui"), app.thread("1.raster")
    ui.until(next_vsync(max(ui.ts, raster.ts)))
    with ui.section("Animator::BeginFrame"), ui.section("BUILD"):
        ui.run(build_ms)
    with raster.until(ui.ts).section("GPURasterizer::Draw"):
        raster.run(raster_ms)


def game_frames(app, count, *, fps, work_ms):
    """A loop on the game's own thread, which sleeps for what is left of each frame."""
    loop = app.thread("UnityMain")
    for _ in range(count):
        due = loop.ts + round(1e9 / fps)
        with loop.run(work_ms).section("eglSwapBuffers"):
            loop.run(0.5)
        loop.until(due)


def _span(scene, kind, start, end, fields):
    cookie = {_COOKIE: next(scene.ids)}
    for ts, event in ((start, {kind: cookie | fields}), (end, {_END: cookie})):
        scene.packet(timestamp=ts).MergeFromString(_encoded({_EVENT: event}))


def _encoded(value):
    """A number, or a message given as {field number: value}, in protobuf's wire format."""
    if isinstance(value, int):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _encoded(value >> 7)
    message = b""
    for number, field in value.items():
        body = _encoded(field)
        head = [number << 3] if isinstance(field, int) else [number << 3 | 2, len(body)]
        message += b"".join(map(_encoded, head)) + body
    return message
