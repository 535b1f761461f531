<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><field label="to">(int)7</field><tag label="k">100</tag></record>
<record type="terminate"/>
