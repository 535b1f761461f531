<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><field label="bins" interface="C4SNet">(int[3])0,0,0</field><tag label="x">0</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><field label="bins" interface="C4SNet">(int[1])9</field><tag label="show">1</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><field label="bins" interface="C4SNet">(int[1])9</field><tag label="x">1</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><field label="bins" interface="C4SNet">(int[1])9</field><tag label="x">2</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><field label="bins" interface="C4SNet">(int[1])9</field><tag label="x">2</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="terminate"/>
