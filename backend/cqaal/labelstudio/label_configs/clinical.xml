<View>
  <Labels name="label" toName="text">
    <Label value="disease" background="#d55e00"/>
    <Label value="symptom" background="#e69f00"/>
    <Label value="exam" background="#0072b2"/>
    <Label value="treatment" background="#009e73"/>
    <Label value="body" background="#cc79a7"/>
  </Labels>
  <Text name="text" value="$text"/>
  <Choices name="flag" toName="text" choice="multiple">
    <Choice value="Flag for review"/>
  </Choices>
</View>
