<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><field label="param">(int)2</field><tag label="n">1</tag></record>
<record type="terminate"/>
