<?xml version="1.0"?>
<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet">
  <tag label="n">40000000</tag>
  <tag label="keys">100000</tag>
</record>
<record type="terminate"/>
