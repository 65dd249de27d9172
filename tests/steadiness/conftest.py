from tests.gui.conftest import _qt_settings_in_a_temporary_folder, launch, user

__all__ = ["_qt_settings_in_a_temporary_folder", "launch", "user"]
