<?xml version="1.0"?>
<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
  <property><name>mapred.job.name</name><value>${a}-${b}</value><final>true</final></property>
  <property name="a" value="0x10"/>
  <property><name>b</name><value><![CDATA[${a}]]>&amp;<!-- c --></value></property>
  <xi:include href="none.xml"><xi:fallback><property name="c" value="true"/></xi:fallback></xi:include>
</configuration>
