<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="x">5</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="x">3</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="x">8</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="x">9</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="x">7</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="terminate"/>
