<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="a">1</tag><field label="key" interface="C4SNet">(char[3])o,n,e</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="a">2</tag><field label="key" interface="C4SNet">(char[29])a, ,k,e,y, ,t,h,a,t, ,i,s, ,t,o,o, ,l,o,n,g, ,t,o, ,f,i,t</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="a">3</tag><field label="key" interface="C4SNet">(int)5</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="b">4</tag><field label="key" interface="C4SNet">(char[29])a, ,k,e,y, ,t,h,a,t, ,i,s, ,t,o,o, ,l,o,n,g, ,t,o, ,f,i,t</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="b">5</tag><field label="key" interface="C4SNet">(int[1])5</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="a">6</tag><field label="key" interface="C4SNet">(char[29])a, ,k,e,y, ,t,h,a,t, ,i,s, ,t,o,o, ,l,o,n,g, ,t,o, ,f,i,x</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="b">7</tag><field label="key" interface="C4SNet">(char[3])o,n,e</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="b">8</tag><field label="key" interface="C4SNet">(char[29])a, ,k,e,y, ,t,h,a,t, ,i,s, ,t,o,o, ,l,o,n,g, ,t,o, ,f,i,x</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="terminate"/>
