<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="i">0</tag><tag label="n">600</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="i">600</tag><tag label="n">400</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="terminate"/>
