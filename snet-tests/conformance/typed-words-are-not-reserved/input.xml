<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><tag label="long">17000000001</tag><tag label="double">2</tag></record>
<record type="terminate"/>
