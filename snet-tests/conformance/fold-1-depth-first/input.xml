<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="lo">0</tag><tag label="hi">5</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="lo">7</tag><tag label="hi">8</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="terminate"/>
