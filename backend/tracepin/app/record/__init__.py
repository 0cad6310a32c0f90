"""Records traces on a device through `adb`, with the config that `scenes.toml` gives a scene."""
