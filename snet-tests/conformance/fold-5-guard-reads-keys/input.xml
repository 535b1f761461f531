<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><field label="kind" interface="C4SNet">(char[1])g</field><tag label="size">3</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><field label="kind" interface="C4SNet">(char[1])g</field><tag label="size">2</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><field label="kind" interface="C4SNet">(char[6])s,i,n,g,l,e</field><tag label="size">9</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><field label="kind" interface="C4SNet">(char[1])g</field><tag label="size">2</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><field label="kind" interface="C4SNet">(char[1])g</field><tag label="size">3</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><field label="kind" interface="C4SNet">(char[1])g</field><tag label="size">2</tag></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="terminate"/>
