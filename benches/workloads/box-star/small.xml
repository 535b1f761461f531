<?xml version="1.0"?>
<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet">
  <tag label="n">3000</tag>
</record>
<record type="terminate"/>
