"""Builds small Perfetto traces from a description of what each thread did.

    scene = Scene()
    app = scene.app("com.example.shop")
    with app.launch("cold"), app.main.section("Cache.warm"):
        app.main.sleep(300)
    scene.write(path)

The tests and the demo's traces are made with it. Times are in milliseconds.
"""

from scenes.scene import Process, Scene
from scenes.thread import Thread

__all__ = ["Process", "Scene", "Thread"]
