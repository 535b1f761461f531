<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="k">4</tag><tag label="x">1</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="k">7</tag><tag label="x">2</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="k">1</tag><tag label="x">4</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="k">5</tag><tag label="x">8</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="k">0</tag><tag label="x">16</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="terminate"/>
