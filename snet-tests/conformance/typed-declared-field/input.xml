<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><field label="samples">(int[3])1,2,3</field></record>
<record xmlns="snet-home.org" type="data" mode="textual" interface="C4SNet"><field label="samples">(int)7</field></record>
<record type="terminate"/>
