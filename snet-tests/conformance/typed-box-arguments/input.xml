<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><tag label="x">0.5</tag><tag label="n">3</tag><tag label="k">17000000001</tag></record>
<record type="terminate"/>
