<?xml version="1.0"?>
<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet">
  <tag label="jobs">5000</tag>
  <tag label="turns">11</tag>
  <tag label="skew">32</tag>
</record>
<record type="terminate"/>
