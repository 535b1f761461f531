<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="fold">4</tag><field label="long" interface="C4SNet">(char[1])x</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="fold">6</tag><field label="long" interface="C4SNet">(char[1])x</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="fold">1</tag><field label="long" interface="C4SNet">(char[1])x</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="terminate"/>
