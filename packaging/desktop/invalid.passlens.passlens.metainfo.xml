<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <!-- The project has no domain, so its id is under the reserved one. -->
  <id>invalid.passlens.passlens</id>
  <!-- AppStream demands a permissive licence for this one file. It says nothing about the project's. -->
  <metadata_license>CC0-1.0</metadata_license>
  <name>passlens</name>
  <summary>See what export passes do to a PyTorch model</summary>
  <description>
    <p>
      Open a model that PyTorch exported, run passes one step at a time, and see the graph before and after each
      rewrite, with the reason for it.
    </p>
    <p>
      It also compares two graphs, replays a recording of a whole export, opens built ExecuTorch programs, and edits
      the compile specs of phone chipsets.
    </p>
  </description>
  <launchable type="desktop-id">passlens.desktop</launchable>
  <provides>
    <binary>passlens</binary>
    <mediatype>application/x-pytorch-export</mediatype>
    <mediatype>application/x-executorch-program</mediatype>
    <mediatype>application/x-executorch-data</mediatype>
    <mediatype>application/x-executorch-profile</mediatype>
    <mediatype>application/x-executorch-record</mediatype>
    <mediatype>application/x-passlens-recording</mediatype>
    <mediatype>application/x-executorch-enn-options</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
