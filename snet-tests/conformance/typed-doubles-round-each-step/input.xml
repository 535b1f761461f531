<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><tag label="x">0.1</tag></record>
<record type="terminate"/>
