<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><tag label="n">10</tag></record>
<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><tag label="n">12</tag></record>
<record type="terminate"/>
