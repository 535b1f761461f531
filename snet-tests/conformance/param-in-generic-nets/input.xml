<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><tag label="n">1</tag></record>
<record type="terminate"/>
