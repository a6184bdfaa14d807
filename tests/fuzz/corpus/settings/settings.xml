k@<?xml version="1.0"?><settings><!-- <password>older</password> -->
<property><name>Private-Token</name><value>word</value></property><property><name>a</name><value>kept</value></property>
<password>
  a&amp;b
</password><passphrase><![CDATA[<word>]]></passphrase><password>${env.WORD}</password>
<add key="ClearTextPassword" value="word"/><add key="Username" value="someone"/></settings>
