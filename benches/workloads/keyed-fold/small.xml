<?xml version="1.0"?>
<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet">
  <tag label="n">100000</tag>
  <tag label="keys">15000</tag>
</record>
<record type="terminate"/>
