<View>
  <Header value="Queue of $cqaal_assignee" size="5" style="margin: 6px"/>
  <Labels name="label" toName="text">
    <Label value="disease" background="#d55e00"/>
    <Label value="symptom" background="#e69f00"/>
    <Label value="exam" background="#0072b2"/>
    <Label value="treatment" background="#009e73"/>
    <Label value="body" background="#cc79a7"/>
  </Labels>
  <Header value="$cqaal_before" size="5" style="margin: 6px; font-size: 14px; font-weight: normal; white-space: pre-wrap; opacity: 0.6"/>
  <Text name="text" value="$text"/>
  <Header value="$cqaal_after" size="5" style="margin: 6px; font-size: 14px; font-weight: normal; white-space: pre-wrap; opacity: 0.6"/>
  <Choices name="flag" toName="text" choice="multiple">
    <Choice value="Flag for review"/>
  </Choices>
</View>
