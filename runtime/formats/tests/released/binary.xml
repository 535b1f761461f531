<?xml version="1.0" encoding="ISO-8859-1" ?>

<record xmlns="snet-home.org" type="data" mode="binary" >
</record>

<record xmlns="snet-home.org" type="data" mode="binary" >
<field label="f" interface="C4SNet">BAgAAAA==FAQAAAAIAAAA=</field>
<field label="n" interface="C4SNet">(null)</field>
<tag label="least">-2147483648</tag>
<tag label="n">5</tag>
<btag label="k">-3</btag>
</record>

<record xmlns="snet-home.org" type="data" mode="binary" >
<field label="gr&#246;&#223;e" interface="C4SNet">BDwAAAA==Bw6kgPCY+ICJxIiBcIAkK</field>
<field label="none" interface="C4SNet">BAAAAAA==B</field>
<field label="one" interface="C4SNet">AAQAAAA==BYQ==</field>
<field label="raw" interface="C4SNet">BBQAAAA==AAP8NCg0=</field>
<field label="two words" interface="C4SNet">AAQAAAA==FBQAAAA==</field>
</record>

<record xmlns="snet-home.org" type="data" mode="binary" >
<field label="e" interface="C4SNet">BAAAAAA==F</field>
<field label="s" interface="C4SNet">BAgAAAA==DAID/fw==</field>
<field label="u" interface="C4SNet">AAQAAAA==E/////w==</field>
<field label="us" interface="C4SNet">AAQAAAA==C//8=</field>
</record>

<record xmlns="snet-home.org" type="data" mode="binary" >
<field label="l" interface="C4SNet">BAwAAAA==HAAAAAAAAAIABAAAAAAAgAAUAAAAAAAAA</field>
<field label="ul" interface="C4SNet">AAQAAAA==G//////////8=</field>
</record>

<record xmlns="snet-home.org" type="data" mode="binary" >
<field label="d" interface="C4SNet">BBAAAAA==JmpmZmZmZuT+cdQCIPOQ3fgAAAAAAAPD/AQAAAAAA8H8=</field>
<field label="f" interface="C4SNet">BBAAAAA==IzczMPcIWAQAAAIB/AADAfw==</field>
<field label="h" interface="C4SNet">AAQAAAA==JAAAAAAAA4D8=</field>
<field label="x" interface="C4SNet">AAQAAAA==KzczMzMzMzMz7PwAAAAAAAA==</field>
</record>

<record xmlns="snet-home.org" type="data" mode="binary" >
<field label="p" interface="C4SNet">BAgAAAA==LEAAAAAAAAAAAAAAAAAAAAA==</field>
</record>

<record type="terminate" />

