<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-nsom-project">
    <comment>NSOM project</comment>
    <icon name="nsom"/>
    <glob pattern="*.nsom"/>
  </mime-type>
</mime-info>
