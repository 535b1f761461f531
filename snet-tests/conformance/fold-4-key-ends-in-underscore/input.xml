<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><field label="k_" interface="C4SNet">(char[1])b</field><tag label="x">1</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><field label="k_" interface="C4SNet">(char[1])a</field><tag label="x">2</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="terminate"/>
