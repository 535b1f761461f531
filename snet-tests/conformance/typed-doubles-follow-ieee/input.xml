<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><tag label="x">-1.0</tag><tag label="y">0.0</tag></record>
<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><tag label="x">-0.0</tag><tag label="y">0.0</tag></record>
<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><tag label="x">-nan</tag><tag label="y">2.5</tag></record>
<record type="terminate"/>
