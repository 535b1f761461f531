<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><tag label="k">4294967301</tag><tag label="x">-2.9</tag></record>
<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><tag label="k">-1</tag><tag label="x">1e300</tag></record>
<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><tag label="k">2147483648</tag><tag label="x">nan</tag></record>
<record type="terminate"/>
