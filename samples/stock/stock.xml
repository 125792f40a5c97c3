<?xml version="1.0" encoding="UTF-8"?>
<stock>
  <item sku="A-1001">
    <name>Bürostuhl</name>
    <warehouse>Köln</warehouse>
    <quantity>42</quantity>
  </item>
  <item sku="A-1002">
    <name>Schreibtisch, höhenverstellbar</name>
    <warehouse>Lübeck</warehouse>
    <quantity>7</quantity>
  </item>
  <item sku="A-1003">
    <name>Türgriff</name>
    <warehouse>Köln</warehouse>
    <quantity>310</quantity>
  </item>
  <item sku="A-1004">
    <name>Kühlgerät groß</name>
    <warehouse>Lübeck</warehouse>
    <quantity>0</quantity>
  </item>
  <item sku="A-1005">
    <name>Schlüsselschrank</name>
    <warehouse>Köln</warehouse>
    <quantity>18</quantity>
  </item>
  <item sku="A-1006">
    <name>Dübel 8 mm</name>
    <warehouse>Lübeck</warehouse>
    <quantity>12000</quantity>
  </item>
</stock>
