<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-pytorch-export">
    <comment>PyTorch exported program</comment>
    <sub-class-of type="application/zip"/>
    <icon name="passlens"/>
    <glob pattern="*.pt2"/>
  </mime-type>
  <mime-type type="application/x-executorch-program">
    <comment>ExecuTorch program</comment>
    <icon name="passlens"/>
    <glob pattern="*.pte"/>
    <glob pattern="*.bpte"/>
    <magic priority="50">
      <match type="string" offset="4" value="ET12"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-executorch-data">
    <comment>ExecuTorch data file</comment>
    <icon name="passlens"/>
    <glob pattern="*.ptd"/>
    <magic priority="50">
      <match type="string" offset="4" value="FT01FH01"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-executorch-profile">
    <comment>ExecuTorch ETDump</comment>
    <icon name="passlens"/>
    <glob pattern="*.etdp"/>
    <magic priority="50">
      <match type="string" offset="8" value="ED00"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-executorch-record">
    <comment>ExecuTorch ETRecord</comment>
    <sub-class-of type="application/zip"/>
    <icon name="passlens"/>
    <glob pattern="*.etrecord"/>
    <magic priority="70">
      <match type="string" offset="30" value="ETRECORD_V0"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-passlens-recording">
    <comment>passlens recording</comment>
    <sub-class-of type="text/plain"/>
    <icon name="passlens"/>
    <glob pattern="*.passlens"/>
    <magic priority="70">
      <match type="string" offset="0" value="{&quot;passlens_recording&quot;"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-executorch-enn-options">
    <comment>Compile spec for ExecuTorch's Samsung backend</comment>
    <icon name="passlens"/>
    <glob pattern="*.eeto"/>
    <magic priority="50">
      <match type="string" offset="4" value="EETO"/>
    </magic>
  </mime-type>
</mime-info>
