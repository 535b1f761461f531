<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><tag label="n">2</tag></record>
<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><tag label="n">2</tag><tag label="k">10</tag></record>
<record type="terminate"/>
