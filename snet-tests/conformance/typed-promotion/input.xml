<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><tag label="n">65537</tag><tag label="k">17000000001</tag><tag label="x">0.25</tag></record>
<record type="terminate"/>
