<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><field label="name" interface="C4SNet">(char[2])b,b</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><field label="name" interface="C4SNet">(char[2])a,a</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><field label="name" interface="C4SNet">(char[2])b,b</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="terminate"/>
