<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><tag label="id">1</tag><tag label="a">1</tag></record>
<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><tag label="id">2</tag><tag label="a">2</tag></record>
<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><tag label="id">2</tag><tag label="b">20</tag></record>
<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><tag label="id">1</tag><tag label="b">10</tag></record>
<record type="terminate"/>
