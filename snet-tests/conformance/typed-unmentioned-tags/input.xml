<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><tag label="n">1</tag><tag label="big">17000000001</tag><tag label="real">-0.0</tag></record>
<record type="terminate"/>
