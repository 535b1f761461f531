<?xml version="1.0" ?><record xmlns="snet-home.org" type="terminate"/>
