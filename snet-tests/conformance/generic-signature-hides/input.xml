<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><tag label="a">1</tag><tag label="b">2</tag></record>
<record type="terminate"/>
