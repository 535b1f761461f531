<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="x">1</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="x">2</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="terminate"/>
