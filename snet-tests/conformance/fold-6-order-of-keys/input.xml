<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="id">4294967296</tag><field label="word" interface="C4SNet">(char[1])b</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="id">-1</tag><field label="word" interface="C4SNet">(char[1])b</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="id">7</tag><field label="word" interface="C4SNet">(char[1])b</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="id">0</tag><field label="word" interface="C4SNet">(char[25])a, ,l,o,n,g, ,w,o,r,d, ,w,i,t,h, ,t,h,i,s, ,e,n,d</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="id">0</tag><field label="word" interface="C4SNet">(char[25])a, ,l,o,n,g, ,w,o,r,d, ,w,i,t,h, ,t,h,a,t, ,e,n,d</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="id">0</tag><field label="word" interface="C4SNet">(char[1])a</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="id">0</tag><field label="word" interface="C4SNet">(char[1])Z</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="id">0</tag><field label="word" interface="C4SNet">(char[25])a, ,l,o,n,g, ,w,o,r,d, ,w,i,t,h, ,t,h,i,s, ,e,n,d</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="data" mode="textual"><tag label="id">0</tag><field label="word" interface="C4SNet">(char[0])</field></record>
<?xml version="1.0" ?><record xmlns="snet-home.org" type="terminate"/>
